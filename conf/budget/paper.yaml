name: paper
suite: local
tuning: {min_trials: 1, max_trials: 100, seconds: 18000, startup_trials: 10, clock: wall}
