"""A chain that ends at a poor maximum does not blur people's probabilities."""

import fca_q


def test_more_items_do_not_lower_the_accuracy_of_an_attribute_that_all_need():
    result = fca_q.check(*fca_q.example_bank())
    assert result.extended_accuracy["subtract"] >= result.accuracy["subtract"] > 0.98
