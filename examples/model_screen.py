"""Model a small plate, then predict two ligands that the model never saw. The yields are simulated, not measured."""

from pathlib import Path

import nhc_descriptors as nhc

descriptors = Path(__file__).with_name("model_descriptors.csv")
yields = Path(__file__).with_name("model_simulated_yields.csv")

result = nhc.model(descriptors, yields, "simulated_model", test=["IMes", "ICy"])
print(result.verdict)
print(result.summary[["loo_mae", "nested_mae", "test_mae", "p_value"]].round(3))
print(result.selection.head(3).drop(columns="stands_for").round(2))

predictions = nhc.predict("simulated_model", descriptors)
print(predictions.query("ligand in ['IMes', 'ICy'] and condition == 'EtOH/Cs2CO3'").round(1).to_string())
