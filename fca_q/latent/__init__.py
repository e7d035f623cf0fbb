"""What every latent-variable model here shares: answer patterns, the E-step, accelerated EM."""
