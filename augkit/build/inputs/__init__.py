"""What a job knows before it decodes anything, from labelled audio or from an existing set."""
