"""Ways in which a service may behave otherwise, and what a client did about them."""
