package knot

// Unnamed stands for the name of a foreign key that MySQL keeps from our account.
// MySQL 8.0 does so always, and 8.4 if the table has a child that the account cannot see.
const Unnamed = "(unnamed)"

// Called gives the words for a foreign key in a message.
func Called(name string) string {
	if name == Unnamed {
		return "a foreign key that MySQL does not name"
	}
	return "the foreign key " + name
}

// ForeignKey is a foreign key from or to one of our tables, as MySQL has it now.
type ForeignKey struct {
	Name string
	// Was is the name that it had at generation, or empty if it is new.
	Was string
	// Replicated is true if both of its tables are.
	Replicated bool
	// OfCopy is true if its child is the copy that an online schema change keeps of a replicated table.
	OfCopy bool
	// FromUs is true if our table is its child, and ToUs if that is its parent.
	FromUs, ToUs bool

	Child, Parent End
	// OnDelete and OnUpdate are true of a rule that changes the children, and false of one that forbids.
	OnDelete, OnUpdate bool
}

// End is one of a foreign key's two tables.
type End struct {
	// Database is empty for our own.
	Database, Table string
	Columns         []string
}

// Novelties are what a table has gained or lost since generation, as far as that changes how it is written.
type Novelties struct {
	// Trigger is true if it has one, and had none.
	Trigger bool
	// Unique lists the columns of a new unique key on which two rows can collide, or is empty.
	Unique string
	// Dropped names the foreign keys that are gone.
	Dropped []string
}
