"""From a survey file to `Responses`."""
