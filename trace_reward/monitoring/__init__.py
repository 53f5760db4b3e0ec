"""The signs that a policy games its reward. `audit`, `RewardWatch` and the rewards' warnings all use these."""
