"""The RIC platform's protocols: RMR, registration, subscriptions, A1 and alarms."""
