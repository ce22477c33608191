name: cpu
suite: local
tuning: {min_trials: 15, max_trials: 100, seconds: 40, startup_trials: 5, clock: processor}
