"""What the kept lines say: messages that report a failure, signatures and facts."""
