"""The elastic net, the support vector machine and graphlinear."""
