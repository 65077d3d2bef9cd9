"""See, live, how a learner's error splits into noise, bias and variance."""
