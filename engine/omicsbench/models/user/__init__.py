"""Users' own torch modules and scikit-learn classifiers."""
