"""Pool the sources by what the expert's rows show each to be worth, and measure the error."""
