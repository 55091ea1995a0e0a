"""Fast, exact stand-ins for the predictions of fitted scikit-learn models."""
