"""A1: the policy type, which policy governs a cell, the mediator's messages, and policy reports."""
