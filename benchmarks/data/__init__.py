"""The traces, problems and small models that the studies and the speed benchmark run on."""
