"""Which clips must stay together. Each naming scheme is generated from known speakers, the oracle."""

import csv
import random
import shlex
import uuid
from pathlib import Path

import pytest

from augkit.sources.assembly.assemble import assemble
from augkit.sources.rows import LabelRows, Reading
from augkit.sources.settings import SourceSettings

NAMES = ["ann", "bob", "cyril", "dora", "emil", "fay"]
CLASSES = ["dog", "cat", "sea_waves"]


def catalog_of(labels, columns=None, **options):
    """The catalog of clips that `labels` maps to their classes. No file is needed."""
    rows = LabelRows(list(labels), [(label,) for label in labels.values()], dict(columns or {}))
    return assemble(Reading(Path("/set"), "table", rows), SourceSettings(**options), labelled=True)


def named(scheme, takes=4):
    """The class and the speaker of each path."""
    rng = random.Random(0)
    ids = [uuid.UUID(int=rng.getrandbits(128), version=4) for _ in NAMES]
    clips = {}
    for c, label in enumerate(CLASSES):
        for s, name in enumerate(NAMES):
            for take in range(takes):
                fields = {"label": label, "c": c, "s": s + 1, "name": name, "uuid": ids[s], "take": take + 1}
                fields |= {"hash": ids[s].hex[:8], "n": s * takes + take, "time": rng.randrange(10**12)}
                fields |= {"letter": "abcdef"[take], "LETTER": "ABCDEF"[take], "S": "ABCDEF"[s]}
                fields |= {"word": ["back", "bar", "base", "bath"][take], "sex": "MF"[s % 2]}
                clips[f"{label}/{scheme.format(**fields)}.wav"] = label, name
    return {path: own[0] for path, own in clips.items()}, {path: own[1] for path, own in clips.items()}


def parts(groups):
    """The paths of each group, whatever the groups are called."""
    members = {}
    for path, group in groups.items():
        members.setdefault(group or path, set()).add(path)
    return sorted(map(sorted, members.values()))


def groups_of(catalog):
    return {clip.path: clip.group for clip in catalog.clips}


def offered(catalog):
    """The options that the doubt prints, as keywords, split as a shell would split them."""
    lines = [shlex.split(line, comments=True) for line in catalog.group_doubt.splitlines()[1:]]
    return [{option[2:].replace("-", "_"): value} for option, value in lines]


@pytest.mark.parametrize(
    "scheme",
    [
        "{uuid}-{time}-1.0-{sex}-26-{c}",  # Donate a Cry
        "{time}_{uuid}",
        "{hash}_nohash_{take}",  # Speech Commands
        "3-{s}0032-{LETTER}",  # ESC-10
        "1{s:03}_IE{LETTER}_ANG_XX",  # CREMA-D
        "03-01-0{take}-01-01-01-{s:02}",  # RAVDESS
        "{s:02}a0{take}Fa",  # EmoDB
        "7{s}61-{c}-0-{take}",  # UrbanSound8K
        "Y{hash}-_a_{take}0.000_9{take}.000",  # AudioSet
        "bus-lyon-10{s}-{n}-a",  # TAU scenes
        "DevNode{take}_ex{s}_{n}",  # SINS
        "speaker{s:02}_{take}",
        "{label}_spk-{s}_{word}",
        "Speaker{S}_{n}",
        "speaker_{name}_{take}",
        "Patient {s} ({take})",
        "patient_id_{s}_{take}",
        "sub-{s:02}_run-{take}",
        "Actor_{s:02}/{take}",
        "site{S}/{take}",
        "session{s}_{take}",
        "Ses{s:02}F_{take:03}",  # IEMOCAP
        "rec{s}_part{take}",
    ],
)
def test_a_part_of_the_names_that_is_plainly_the_group(scheme):
    labels, speakers = named(scheme)
    catalog = catalog_of(labels)
    assert parts(groups_of(catalog)) == parts(speakers)
    assert "in the file names" in catalog.groups_from and not catalog.group_doubt
    assert set(groups_of(catalog_of(labels, group_column="none")).values()) == {""}


@pytest.mark.parametrize("odd", [[], ["dog/odd.wav"]])
@pytest.mark.parametrize(
    "scheme",
    [
        "{c}_{name}_{take}",  # as the Free Spoken Digits
        "{c}_{s:02}_{take}",  # AudioMNIST
        "{label}_{name}_{take}",
        "{name}-{label}-{take}",
        "{take}_{name}",
        "{n:04} {name}",
        "{name}{take}",
        "{name} ({take})",
        "{name}_{word}_{label}",  # TESS
        "{S}{S}_a{take:02}",  # SAVEE
        "p22{s}_{take:03}",  # VCTK
        "1{s}9-198-{take:04}",  # LibriSpeech
        "10{s}_1b{take}_Al_sc_Meditron",  # ICBHI
        "B_ANI0{s}_MC_FN_SIM01_10{take}",  # CatMeows
        "{sex}_{s:02}_{take}",
        "{hash}_{take}",
        "{s}_{letter}",
        "2023050{s}_05{take}000",  # AudioMoth
        "2023-0{s}-01 12-0{take}-00",
        "{name}/{take}",
        "P{s:02}T{take:02}",
        "4815{s}{letter}",
        "{S}{take}",
        "{S}_{take}",
        "{time}_P{s}",
        "4815{s}#{take}",
        "{name}[{take}]",
        "{label}_{s}_{take}s-1{take}s",
        "id1000{s}/{hash}/{take:05}",  # VoxCeleb
    ],
)
def test_an_unclear_group_comes_with_a_pattern_that_works(scheme, odd):
    labels, speakers = named(scheme)
    labels |= dict.fromkeys(odd, "dog")
    catalog = catalog_of(labels)
    assert (catalog.groups_from, set(groups_of(catalog).values())) == ("", {""})
    first, *_, last = offered(catalog)
    settled = catalog_of(labels, **first)
    assert parts(groups_of(settled)) == parts(speakers | dict.fromkeys(odd, ""))
    assert "--pattern" in settled.groups_from and not settled.group_doubt
    assert last == {"group_column": "none"} and not catalog_of(labels, **last).group_doubt


@pytest.mark.parametrize(
    "scheme",
    [
        "{n:02}", "{label}_{n}", "{label}{n}", "{label} ({n})", "{label}.{n:05}", "{c}_{n}", "{n}_{label}",
        "clip_{n:04}", "recording_{n}", "Recording {n}", "rec{n}_16k", "take{n}", "XC{time}", "{time}",
        "{n}-{c}", "audio/{n}", "{hash}{n}{label}", "New Recording {n} copy", "s{n}",
        "{n}_{take}0dB", "{time}_v{take}",
    ],
)  # fmt: skip
def test_counters_are_not_groups(scheme):
    labels, _ = named(scheme)
    labels |= {"cat/dog_3.wav": "cat", "dog/03 copy.wav": "dog"}
    labels |= {path.replace(".wav", ".mp3"): label for path, label in labels.items()}
    catalog = catalog_of(labels)
    assert (catalog.groups_from, catalog.group_doubt, set(groups_of(catalog).values())) == ("", "", {""})


def test_ids_that_never_repeat_are_not_groups():
    rng = random.Random(0)
    ids = [uuid.UUID(int=rng.getrandbits(128), version=4) for _ in range(4000)]
    for scheme in ("{id}", "{id}-{at}-1.0-{age}", "{id.hex}", "{id.hex:.11}_{age}_30"):
        names = (scheme.format(id=id, at=at, age=at % 4 * 10) for at, id in enumerate(ids))
        catalog = catalog_of({f"{at % 2}/{name}.wav": str(at % 2) for at, name in enumerate(names)})
        assert (catalog.groups_from, catalog.group_doubt) == ("", "")


@pytest.mark.parametrize("scheme", ["speaker{s}_site{LETTER}", "{name}_session{take}"])
def test_rival_parts_of_the_names_are_all_offered(scheme):
    labels, speakers = named(scheme)
    choices = [parts(groups_of(catalog_of(labels, **options))) for options in offered(catalog_of(labels))]
    assert parts(speakers) in choices and len(choices) == 3


@pytest.mark.parametrize("given", [r"^(?P<label>\d)_", r"(?i)(?P<label>\d)_[A-Z]", r"^(?P<label>[a-z_]+)/"])
@pytest.mark.parametrize("scheme", ["{c}_{name}_{take}", "{name}/{c}_x{take}"])
def test_the_offered_pattern_keeps_the_users_own_parts(scheme, given):
    labels, speakers = named(scheme)
    before = catalog_of(labels, pattern=given)
    after = catalog_of(labels, **offered(before)[0])
    assert [clip.labels for clip in after.clips] == [clip.labels for clip in before.clips]
    assert parts(groups_of(after)) == parts(speakers)


@pytest.mark.parametrize(
    "name",
    ["speaker", "client_id", "Patient ID", "session", "Site", "recording_id", "Volunteers", "Sprecher"],
)
def test_a_column_that_is_plainly_the_group(name):
    labels, speakers = named("{n}")
    columns = {name: list(speakers.values()), "device": ["a", "b"] * 36, "user_id": list(labels)}
    catalog = catalog_of(labels, columns)
    assert groups_of(catalog) == speakers
    assert (catalog.groups_from, catalog.column_names) == (f"the column {name!r}", tuple(columns))
    opted_out = catalog_of(labels, columns, group_column="none")
    assert (opted_out.groups_from, set(groups_of(opted_out).values())) == ("", {""})


def test_columns_that_may_be_the_group():
    labels, speakers = named("{n}")
    who, sites = list(speakers.values()), ["north", "south"] * 36

    def choices(**columns):
        return [options["group_column"] for options in offered(catalog_of(labels, columns))]

    assert choices(speaker=who, site=sites) == ["speaker", "site", "none"]
    assert choices(video_id=who, class_id=list(labels.values()), device=sites) == ["video_id", "none"]
    assert choices(speaker_name=who, speaker_id=[str(NAMES.index(name)) for name in who]) == []
    assert choices(group=who, speaker=who, site=sites) == []
    assert choices(group=sites, patient=who) == ["patient", "group", "none"]
    assert (choices(source=who), choices(source=sites)) == (["source", "none"], [])
    assert catalog_of(labels, {"speaker": list(labels.values())}).groups_from == ""


def test_a_column_named_group_that_repeats_the_labels_is_a_cohort():
    labels, speakers = named("{n}")
    columns = {"group": [label.upper() for label in labels.values()], "patient": list(speakers.values())}
    assert groups_of(catalog_of(labels, columns)) == speakers


def test_a_speaker_who_is_typed_once_holds_for_the_rows_below():
    labels = {f"{n}.wav": CLASSES[n % 3] for n in range(9)}
    catalog = catalog_of(labels, {"speaker": ["ann", "", "", "", "bob", "", "cy", "", ""]})
    assert [clip.group for clip in catalog.clips] == ["ann"] * 4 + ["bob"] * 2 + ["cy"] * 3


def test_either_of_two_numbers_may_be_the_speaker():
    labels, speakers = named("{label}_{take}_{s:02}")
    choices = [parts(groups_of(catalog_of(labels, **options))) for options in offered(catalog_of(labels))]
    assert parts(speakers) in choices


def test_a_named_part_of_the_pattern_counts_as_a_column():
    labels, speakers = named("{name}_{take}")
    assert groups_of(catalog_of(labels, pattern="(?P<speaker>[a-z]+)_")) == speakers


def test_speakers_who_share_a_clip_are_one_group(make, read):
    rows = ["a.wav,x,0,1,ann", "a.wav,y,1,2,bob", "b.wav,x,0,1,cy", "b.wav,x,1,2,bob", "c.wav,y,0,1,dora"]
    make("a.wav", "b.wav", "c.wav", text={"t.csv": "\n".join(["path,label,start,end,speaker", *rows])})
    assert [clip.group for clip in read(label_kind="events").clips] == ["ann", "ann", "dora"]


def test_every_spelling_of_a_name_is_one_group_or_class(make, read):
    spellings = ["Jos\u00e9 M", "Jose\u0301 M", "jos\u00e9\u00a0m", "Jos\u00e9  M\u200b", "7", "07", "7.0"]
    labels = ["dog bark", "dog\u00a0bark"]
    rows = [f"{at}.wav,{labels[at % 2]},{name}" for at, name in enumerate(spellings)]
    make(*(f"{at}.wav" for at in range(7)), text={"t.csv": "\n".join(["path,label,group", *rows])})
    catalog = read()
    assert [clip.group for clip in catalog.clips] == ["Jos\u00e9 M"] * 4 + ["07"] * 3
    assert (catalog.classes, catalog.notices) == (("dog bark",), [])


@pytest.mark.parametrize("task", ["commands", "emotions", "household", "meows", "lungs", "drones"])
def test_real_names_give_the_published_groups(real_data, task):
    with (real_data / "tasks" / task / "labels.csv").open() as file:
        rows = list(csv.DictReader(file))
    labels = {row["path"]: row["label"] for row in rows}
    catalog = catalog_of(labels)
    if task == "lungs":  # Its files are numbered.
        assert (catalog.groups_from, catalog.group_doubt) == ("", "")
    else:
        # The drones' flight pattern is one of several things that their names repeat.
        choices = offered(catalog)[: 3 if task == "drones" else 1] or [{}]
        found = [parts(groups_of(catalog_of(labels, **options))) for options in choices]
        assert parts({row["path"]: row["group"] for row in rows}) in found
