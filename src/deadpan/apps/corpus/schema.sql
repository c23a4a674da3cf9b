CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE items (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    -- Of the content as it was added, so that a corrected item is still known when added again.
    fingerprint TEXT NOT NULL,
    source TEXT NOT NULL,
    text TEXT,
    speaker TEXT,
    context TEXT NOT NULL,
    tags TEXT NOT NULL,
    extra TEXT NOT NULL,
    -- Names of files in the media folder.
    image TEXT,
    audio TEXT,
    video TEXT,
    context_clip TEXT,
    -- The content hash of the recording that it was cut from, and the seconds that it covers.
    recording TEXT,
    start REAL,
    stop REAL,
    position INTEGER NOT NULL,
    is_example INTEGER NOT NULL DEFAULT 0,
    example_label INTEGER,
    example_note TEXT,
    -- A tally of latest_labels, kept by the triggers below so that disputes are found by index.
    yes INTEGER NOT NULL DEFAULT 0,
    no INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX items_in_order ON items (is_example, position);
CREATE INDEX items_disputed ON items (position, yes, no, is_example) WHERE yes > 0 AND no > 0;
CREATE INDEX items_of_recording ON items (recording) WHERE recording IS NOT NULL;

-- A recording with the settings under which it was cut to its end.
CREATE TABLE finished_recordings (fingerprint TEXT PRIMARY KEY, items INTEGER NOT NULL);

CREATE TABLE people (
    number INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    role TEXT NOT NULL,
    token TEXT UNIQUE,
    revoked INTEGER NOT NULL DEFAULT 0
);

-- A partial round asks everyone for its round_items. Of the items after its last_item, it also asks
-- each person for those that they have not answered since the last full round began.
CREATE TABLE rounds (
    number INTEGER PRIMARY KEY,
    partial INTEGER NOT NULL DEFAULT 0,
    last_item INTEGER NOT NULL DEFAULT 0
);
INSERT INTO rounds (number) VALUES (1);
CREATE TABLE round_items (
    round INTEGER NOT NULL REFERENCES rounds,
    item INTEGER NOT NULL REFERENCES items,
    PRIMARY KEY (round, item)
) WITHOUT ROWID;

CREATE TABLE labels (
    person INTEGER NOT NULL REFERENCES people,
    round INTEGER NOT NULL REFERENCES rounds,
    item INTEGER NOT NULL REFERENCES items,
    label INTEGER NOT NULL CHECK (label IN (0, 1)),
    PRIMARY KEY (person, round, item)
) WITHOUT ROWID;
CREATE INDEX labels_of_item ON labels (item, person, round, label);

CREATE VIEW latest_labels AS
SELECT * FROM labels AS this WHERE NOT EXISTS (
    SELECT 1 FROM labels WHERE item = this.item AND person = this.person AND round > this.round
);

-- Labels are inserted and deleted, never updated.
CREATE TRIGGER tally_after_insert AFTER INSERT ON labels BEGIN
    UPDATE items SET (yes, no) = (
        SELECT total(label), total(1 - label) FROM latest_labels WHERE item = new.item
    ) WHERE number = new.item;
END;
CREATE TRIGGER tally_after_delete AFTER DELETE ON labels BEGIN
    UPDATE items SET (yes, no) = (
        SELECT total(label), total(1 - label) FROM latest_labels WHERE item = old.item
    ) WHERE number = old.item;
END;

CREATE TABLE rulings (
    number INTEGER PRIMARY KEY,
    item INTEGER NOT NULL REFERENCES items,
    person INTEGER NOT NULL REFERENCES people,
    round INTEGER NOT NULL REFERENCES rounds,
    label INTEGER NOT NULL CHECK (label IN (0, 1)),
    UNIQUE (item, person, round)
);
CREATE TABLE flags (
    item INTEGER NOT NULL REFERENCES items,
    person INTEGER NOT NULL REFERENCES people,
    round INTEGER NOT NULL REFERENCES rounds,
    PRIMARY KEY (item, person, round)
) WITHOUT ROWID;

-- A ruling or a flag lapses when its item is labelled in a later round.
CREATE VIEW standing_rulings AS SELECT * FROM rulings AS this
WHERE NOT EXISTS (SELECT 1 FROM labels WHERE item = this.item AND round > this.round);
CREATE VIEW standing_flags AS SELECT * FROM flags AS this
WHERE NOT EXISTS (SELECT 1 FROM labels WHERE item = this.item AND round > this.round);

-- What each answer on the site replaced, for undo.
CREATE TABLE history (
    number INTEGER PRIMARY KEY,
    person INTEGER NOT NULL REFERENCES people,
    role TEXT NOT NULL,
    round INTEGER NOT NULL REFERENCES rounds,
    item INTEGER NOT NULL REFERENCES items,
    previous TEXT
);
CREATE INDEX history_of_person ON history (person, round);

-- What each correction replaced, and who made it.
CREATE TABLE corrections (
    number INTEGER PRIMARY KEY,
    item INTEGER NOT NULL REFERENCES items,
    person INTEGER NOT NULL REFERENCES people,
    previous_text TEXT,
    previous_speaker TEXT
);
