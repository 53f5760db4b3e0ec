"""The files that a trainer loads, each of which imports that trainer.

They have a folder of their own because ms-swift puts a plug-in's folder first on `sys.path`, where our `trl.py` would
hide TRL.
"""
