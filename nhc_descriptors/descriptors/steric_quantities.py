"""What the steric descriptors are. Kept apart from their computation, whose libraries only a worker needs."""

from functools import partial

from nhc_descriptors.descriptors.quantities import Quantity

_DBSTEP = "dbstep: Bondi radii, H 1.09, centre counted, metals left out"
_SAMBVCA = "sambvca: Bondi radii x 1.17, no H, NHC atoms only, 3.5 Å sphere"
_SASA = "CRC radii, 1.4 Å probe"
_DISPERSION = "Rahm radii, D3 C6 and C8"
_Steric = partial(Quantity, geometric=True)
_Unpaired = partial(_Steric, delta=False)
QUANTITIES = (
    _Steric("vbur_{}", "%", "Buried volume in a sphere of {} Å", _DBSTEP),
    _Steric("vbur_sambvca", "%", "Metal-centred buried volume", _SAMBVCA),
    _Unpaired("vbur_quadrant_{}", "%", "Buried share of quadrant {}, the fullest being 1", _SAMBVCA),
    _Unpaired("vbur_near_octant_{}", "%", "Buried share of octant {} on the NHC's side, fullest first", _SAMBVCA),
    _Unpaired("vbur_far_octant_{}", "%", "Buried share of octant {} beyond the metal, fullest first", _SAMBVCA),
    _Unpaired("sterimol_L", "Å", "Sterimol length from the first atom, through the second", _DBSTEP),
    _Unpaired("sterimol_B1", "Å", "Sterimol least width across the axis", _DBSTEP),
    _Unpaired("sterimol_B5", "Å", "Sterimol greatest width across the axis", _DBSTEP),
    _Steric("cone_angle", "°", "Exact cone angle of the NHC", "CRC radii"),
    _Steric("sasa", "Å^2", "Solvent-accessible surface area", _SASA),
    _Steric("sasa_volume", "Å^3", "Volume inside the solvent-accessible surface", _SASA),
    _Steric("dispersion_p_int", "(kcal/mol)^0.5", "Mean dispersion potential on the surface", _DISPERSION),
    _Steric("dispersion_area", "Å^2", "Area of the surface that the dispersion potential is taken on", _DISPERSION),
)
