"""Array types that records can hold and that survive a trip through JSON unchanged."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import GetPydanticSchema
from pydantic_core import core_schema


def _stored_as_list(dtype: type[np.generic]) -> GetPydanticSchema:
    def frozen(values: Any) -> NDArray[Any]:
        array = np.array(values, dtype=dtype)
        array.flags.writeable = False
        return array

    to_list = core_schema.plain_serializer_function_ser_schema(lambda array: array.tolist())
    return GetPydanticSchema(lambda *_: core_schema.no_info_plain_validator_function(frozen, serialization=to_list))


Floats = Annotated[NDArray[np.float64], _stored_as_list(np.float64)]
Ints = Annotated[NDArray[np.int64], _stored_as_list(np.int64)]
#: The work arrays of kernels that compute in single precision, or in a mixture of both.
Reals = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]


#: In single precision, where the speed of matrix products counts.
Singles = NDArray[Any]
#: For the indices in numba's hot loops. Unsigned ones are not checked for counting from the end, which halves the time.
INDEX: Any = np.uint32
