"""A user's table, with the words by which its exported rows are matched to the file."""

from dataclasses import dataclass, field

from frwo.core.arrays import Ints
from frwo.core.hashing import digest
from frwo.data.dataset import Dataset


@dataclass(frozen=True, kw_only=True)
class OwnRows(Dataset):
    # Each row's number as a spreadsheet shows it, and its id as the file has it, if there are ids.
    file_rows: Ints = field(compare=False, repr=False)
    ids: tuple[str, ...] = field(compare=False, repr=False)
    # For 0, then for 1.
    label_words: tuple[str, str] = field(compare=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        whole = digest(self.checksum, self.file_rows, self.ids, self.label_words)
        object.__setattr__(self, "checksum", whole)
