name: smoke
suite: smoke
tuning: {min_trials: 2, max_trials: 2, seconds: 5, startup_trials: 1, clock: wall}
