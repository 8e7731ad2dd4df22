"""Dataset generation: renders random screens and reads exact labels from the DOM or AT-SPI."""
