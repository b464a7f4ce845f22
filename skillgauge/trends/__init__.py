"""A skill over time: its versions, and the changes in it that are more than noise."""
