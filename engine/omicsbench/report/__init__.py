"""Results as people read them: sentences, a plot, one HTML file and the terminal."""
