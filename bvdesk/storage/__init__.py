"""Files that bvdesk reads back: experiments, lessons and saved work."""
