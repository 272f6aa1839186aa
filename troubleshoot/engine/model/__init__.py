"""The data that goes into the engine, passes between its stages and comes out."""
