"""A miniature of each layout, and what reading it must give."""

from typing import NamedTuple

from tests import miniatures


class Row(NamedTuple):
    path: str
    labels: str
    splits: str = "train"
    group: str = ""
    start: float = 0.0


class Miniature(NamedTuple):
    #: A word of what augkit says that it recognised.
    name: str
    text: dict[str, str]
    rows: list[Row]
    kind: str = "class"
    #: Audio that must not become a row.
    other_audio: tuple[str, ...] = ()
    channels: int = 1
    seconds: float = 0.25

    def write(self, folder):
        for name, text in self.text.items():
            miniatures.write_text(folder / name, text)
        for path in {row.path for row in self.rows} | set(self.other_audio):
            miniatures.write_clip(folder / path, self.seconds, self.channels)


FIRST, SECOND = "fold1/test fold2/train", "fold1/train fold2/test"
SELD_HEADER = "sound_event_recording,start_time,end_time,ele,azi,dist\n"
SELD_FOLDS = {
    1: "fold1/test fold2/train fold3/train fold4/val",
    2: "fold1/val fold2/test fold3/train fold4/train",
    3: "fold1/train fold2/val fold3/test fold4/train",
    4: "fold1/train fold2/train fold3/val fold4/test",
}

MINIATURES = {
    "folders": Miniature(
        "class folders",
        {"README.md": "Two classes."},
        [
            Row("test/dog/a.wav", "dog", "test"),
            Row("train/cat/b.wav", "cat"),
            Row("train/dog/x/c.wav", "dog"),
        ],
    ),
    "table": Miniature(
        "table (labels.csv)",
        {
            "labels.csv": "\ufeffField notes;;\r\nFile;Class;Group\r\n"
            "audio\\a.wav; NA;s1\r\naudio\\b.wav;007;s2\r\n"
        },
        [Row("audio/a.wav", "NA", group="s1"), Row("audio/b.wav", "007", group="s2")],
    ),
    "esc50": Miniature(
        "ESC-50",
        {
            "meta/esc50.csv": "filename,fold,target,category,esc10,src_file,take\n"
            "1-10-A-0.wav,1,0,dog,True,10,A\n1-10-B-0.wav,1,0,dog,True,10,B\n2-7-A-45.wav,2,45,train,False,7,A\n"
        },
        [
            Row("audio/1-10-A-0.wav", "dog", FIRST, "10"),
            Row("audio/1-10-B-0.wav", "dog", FIRST, "10"),
            Row("audio/2-7-A-45.wav", "train", SECOND, "7"),
        ],
    ),
    "urbansound8k": Miniature(
        "UrbanSound8K",
        {
            "metadata/UrbanSound8K.csv": "slice_file_name,fsID,start,end,salience,fold,classID,class\n"
            "10-3-0-0.wav,10,58.5,62.5,1,1,3,dog_bark\n7-8-0-0.wav,7,3.0,7.0,2,2,8,siren\n"
        },
        [
            Row("audio/fold1/10-3-0-0.wav", "dog_bark", FIRST, "10"),
            Row("audio/fold2/7-8-0-0.wav", "siren", SECOND, "7"),
        ],
    ),
    "tau": Miniature(
        "TAU",
        {
            "meta.csv": "filename\tscene_label\tidentifier\tsource_label\n"
            "audio/bus-lyon-1-a.wav\tbus\tlyon-1\ta\naudio/bus-lyon-1-s4.wav\tbus\tlyon-1\ts4\n"
            "audio/park-oslo-2-b.wav\tpark\toslo-2\tb\n",
            "evaluation_setup/fold1_train.csv": "filename\tscene_label\naudio/bus-lyon-1-a.wav\tbus\n",
            "evaluation_setup/fold1_test.csv": "filename\naudio/park-oslo-2-b.wav\n",
            "evaluation_setup/fold1_evaluate.csv": "filename\tscene_label\naudio/park-oslo-2-b.wav\tpark\n",
        },
        [
            Row("audio/bus-lyon-1-a.wav", "bus", "fold1/train", "lyon-1"),
            Row("audio/park-oslo-2-b.wav", "park", "fold1/test", "oslo-2"),
        ],
        other_audio=("audio/bus-lyon-1-s4.wav",),
    ),
    "fsd50k": Miniature(
        "FSD50K",
        {
            "FSD50K.ground_truth/dev.csv": 'fname,labels,mids,split\n64,"Bark,Dog","/m/05,/m/0b",train\n'
            "7,Dog,/m/0b,val\n",
            "FSD50K.ground_truth/eval.csv": "fname,labels,mids\n9,Bark,/m/05\n",
            "FSD50K.ground_truth/vocabulary.csv": "0,Bark,/m/05\n1,Dog,/m/0b\n",
        },
        [
            Row("FSD50K.dev_audio/64.wav", "Bark Dog"),
            Row("FSD50K.dev_audio/7.wav", "Dog", "val"),
            Row("FSD50K.eval_audio/9.wav", "Bark", "test"),
        ],
        "multi",
    ),
    "birdclef": Miniature(
        "BirdCLEF",
        {
            "train_metadata.csv": "primary_label,secondary_labels,type,rating,filename\n"
            "wren,\"['jay', 'owl']\",['song'],4.5,wren/XC1.ogg\njay,[''],[],3.0,jay/XC2.ogg\n",
            "sample_submission.csv": "row_id,jay,wren\nsoundscape_1_5,0,0\n",
        },
        [Row("train_audio/jay/XC2.ogg", "jay"), Row("train_audio/wren/XC1.ogg", "jay wren")],
        "multi",
        other_audio=("test_soundscapes/soundscape_1.ogg",),
    ),
    "audiofolder": Miniature(
        "audiofolder",
        {"metadata.csv": "file_name,label,text\ndata/train/a.wav,yes,Yes.\ndata/test/b.wav,no,No!\n"},
        [Row("data/test/b.wav", "no", "test"), Row("data/train/a.wav", "yes")],
    ),
    "audiofolder-by-split": Miniature(
        "audiofolder",
        {
            "train/metadata.jsonl": '{"file_name": "a.wav", "label": 0}\n',
            "validation/metadata.jsonl": '{"file_name": "a.wav", "label": 1, "snr": 3}\n',
        },
        [Row("train/a.wav", "0"), Row("validation/a.wav", "1", "val")],
    ),
    "desed-weak": Miniature(
        "DESED weak",
        {
            "metadata/train/weak.tsv": "filename\tevent_labels\n"
            "Ya_1.000_11.000.wav\tDog,Speech\nYb_0.000.wav\t\n",
            "metadata/train/unlabel_in_domain.tsv": "filename\nYu.wav\n",
            "metadata/validation/validation.tsv": "filename\tonset\toffset\tevent_label\n"
            "Yc.wav\t0.0\t0.1\tDog\nYc.wav\t0.1\t0.2\tSpeech\n",
        },
        [
            Row("audio/train/weak/Ya_1.000_11.000.wav", "Dog Speech"),
            Row("audio/train/weak/Yb_0.000.wav", ""),
            Row("audio/validation/Yc.wav", "Dog Speech", "val"),
        ],
        "multi",
        other_audio=("audio/train/unlabel_in_domain/Yu.wav",),
    ),
    "desed-strong": Miniature(
        "DESED strong",
        {
            "metadata/train/synthetic20/soundscapes.tsv": "filename\tonset\toffset\tevent_label\n"
            "1.wav\t0.0\t0.2\tDog\n1.wav\t0.1\t0.25\tDog\n2.wav\t\t\t\n1.wav\t0.05\t0.1\tCat\n"
        },
        [Row("audio/train/synthetic20/1.wav", "Cat Dog"), Row("audio/train/synthetic20/2.wav", "")],
        "events",
    ),
    "audacity": Miniature(
        "Audacity",
        {"rec.txt": "0.000000\t0.250000\twren\n\\\t100.0\t900.0\n0.500000\t0.750000\tjay\n"},
        [Row("rec.wav", "wren"), Row("rec.wav", "jay", start=0.5)],
        seconds=1,
    ),
    "raven": Miniature(
        "Raven",
        {
            "rec.Table.1.selections.txt": "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tBird\n"
            "1\tWaveform 1\t1\t0.25\t0.5\twren\n1\tSpectrogram 1\t1\t0.25\t0.5\twren\n"
            "2\tSpectrogram 1\t1\t0.5\t0.75\tjay\n"
        },
        [Row("rec.wav", "wren", start=0.25), Row("rec.wav", "jay", start=0.5)],
        seconds=1,
    ),
    "seld2019": Miniature(
        "DCASE 2019",
        {
            f"metadata_dev/split{k}_ir0_ov1_1.csv": SELD_HEADER + "cough,0.05,0.2,-10,170,2\n"
            for k in SELD_FOLDS
        },
        [Row(f"foa_dev/split{k}_ir0_ov1_1.wav", "cough", splits) for k, splits in SELD_FOLDS.items()],
        "directions",
        other_audio=("mic_dev/split1_ir0_ov1_1.wav",),
        channels=4,
    ),
    "starss": Miniature(
        "STARSS",
        {
            "metadata_dev/dev-test-tau/fold4_room8_mix001.csv": "0,12,0,10,0\n",
            "metadata_dev/dev-train-sony/fold3_room21_mix013.csv": "0,8,0,2,-22\n1,8,0,2,-22\n"
            "1,1,1,-163,-2\n",
        },
        [
            Row("mic_dev/dev-test-tau/fold4_room8_mix001.wav", "knock", "test", "room8"),
            Row("mic_dev/dev-train-sony/fold3_room21_mix013.wav", "male_speech music", "train", "room21"),
        ],
        "directions",
        channels=4,
    ),
}
