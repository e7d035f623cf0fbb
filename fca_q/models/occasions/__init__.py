"""The same people on several occasions: a latent transition diagnostic model."""
