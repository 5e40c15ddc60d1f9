"""Studies that are described in a TOML file."""

from trimtab.studyfile.description import StudyFile, is_data, read_study_file
from trimtab.studyfile.opening import open_study

__all__ = ["StudyFile", "is_data", "open_study", "read_study_file"]
