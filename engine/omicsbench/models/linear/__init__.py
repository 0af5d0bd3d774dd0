"""The clinical baseline, the ridge, the elastic net, the support vector machine and graphlinear."""
