"""Compute a small table, and look up what its columns mean."""

import nhc_descriptors as nhc

ligands = ["IMe", nhc.Ligand("dichloro", "Cn1c[n+](C)c(Cl)c1Cl.[I-]")]
study = nhc.run(ligands, "small_study")

wanted = ["free__sigma_orbital__boltz", "trans__vbur_sambvca__Pd__boltz", "trans__dms_loss_energy__boltz"]
print(study.descriptors[wanted].T.round(2))
print(study.columns.loc[wanted, ["unit", "level", "meaning"]].to_string())
