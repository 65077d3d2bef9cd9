"""The widgets of a lab class: questions, the cover over the results, and the lesson editor."""
