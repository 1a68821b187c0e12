# A known message of an ocean model, with what it means and what to do about it.
messages:
- pattern: '^OCEAN: layer (\d+) has collapsed'
  kind: numerical
  meaning: layer $1 became thinner than min_thickness
  advice: halve dt_baroclinic in ocean.nml
