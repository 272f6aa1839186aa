"""What the kept lines say: messages that report trouble, signatures and facts."""
