"""The rewards: functions of Rollouts that give each a value and its named terms. None of them knows a trainer."""
