"""A user's table, with what it takes to match its exported rows to the file."""

from dataclasses import dataclass, field

from frwo.core.arrays import Ints
from frwo.core.hashing import digest
from frwo.data.dataset import Dataset


@dataclass(frozen=True, kw_only=True)
class OwnRows(Dataset):
    """It holds no ids, which would reach the store and W&B."""

    # Each row's number as a spreadsheet shows it, and the file's words for 0 and 1.
    file_rows: Ints = field(compare=False, repr=False)
    label_words: tuple[str, str] = field(compare=False)
    # A job's key follows those two, but runs on equal content belong in one table.
    content_checksum: str = field(init=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        whole = digest(self.checksum, self.file_rows, self.label_words)
        vars(self).update(content_checksum=self.checksum, checksum=whole)
