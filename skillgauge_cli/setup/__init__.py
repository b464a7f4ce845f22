"""What `install` puts in place: small parts that each install, remove and check themselves."""
