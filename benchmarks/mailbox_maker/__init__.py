"""Makes up three years of one person's mail and a year of her notes, from a seed and a date.

Everything here is invented and model-written. A set of questions plants its answers and their lookalikes in a
`World`, and says what the asker remembers. `World.finish` then adds the everyday mail, and drops whatever else would
fit one of those memories, so that each question has one answer on any day.
"""
