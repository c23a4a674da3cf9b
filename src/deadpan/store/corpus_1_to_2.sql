-- Gives rulings and flags their round, people a mark of revocation, and rounds their last item.
ALTER TABLE people ADD COLUMN revoked INTEGER NOT NULL DEFAULT 0;
-- Without a link, a person was either revoked or came in with imported labels.
UPDATE people SET revoked = 1 WHERE token IS NULL AND (
    number IN (SELECT person FROM history)
    OR number NOT IN (SELECT person FROM labels UNION SELECT person FROM rulings)
);

ALTER TABLE rounds ADD COLUMN last_item INTEGER NOT NULL DEFAULT 0;
UPDATE rounds SET last_item = (
    SELECT coalesce(max(item), 0) FROM labels WHERE round < rounds.number
);

-- What the site has no history of was imported, and is taken to be of the item's last round.
CREATE TEMP VIEW answered AS
SELECT item, person, max(round) AS round FROM history GROUP BY item, person;
CREATE TEMP TABLE old_rulings AS SELECT number, item, person, coalesce(
    answered.round, (SELECT max(round) FROM labels WHERE labels.item = rulings.item), 1
) AS round, label FROM rulings LEFT JOIN answered USING (item, person);
CREATE TEMP TABLE old_flags AS SELECT item, person, coalesce(
    answered.round, (SELECT max(number) FROM rounds)
) AS round FROM flags LEFT JOIN answered USING (item, person);
DROP TABLE rulings;
DROP TABLE flags;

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

INSERT INTO rulings SELECT * FROM old_rulings;
INSERT INTO flags SELECT * FROM old_flags;
