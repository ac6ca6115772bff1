"""Search a complex's conformers, and see how far the NHC's buried volume varies among them."""

import nhc_descriptors as nhc

conformers = nhc.search_conformers("ICy", "pdcl2")
symbols = conformers[0].get_chemical_symbols()
palladium = symbols.index("Pd") + 1
chlorides = [number for number, symbol in enumerate(symbols, start=1) if symbol == "Cl"]

records = nhc.measure_sterics(conformers, palladium, exclude=chlorides, convention="sambvca")
volumes = [record["vbur"] for record in records]
print(f"{len(volumes)} conformers: lowest {volumes[0]:.1f} %, range {min(volumes):.1f} to {max(volumes):.1f} %")
