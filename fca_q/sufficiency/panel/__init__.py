"""What a panel of experts hands back: its agreement, its consensus and its disputes."""
