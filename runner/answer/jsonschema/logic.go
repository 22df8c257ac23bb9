package jsonschema

import "fmt"

// These keywords apply further schemas to the value itself.

func all(checks []check) check {
	return func(t *trial) *fault {
		for _, check := range checks {
			if found := check(t); found != nil {
				return found
			}
		}
		return nil
	}
}

func subschema(s site) check {
	n := s.schema()
	return func(t *trial) *fault { return t.applyInPlace(n) }
}

// definition is a schema that applies only where something else names it.
func definition(s site) check {
	s.schema()
	return nil
}

func definitions(s site) check {
	for _, member := range s.elements(objectKind) {
		member.schema()
	}
	return nil
}

func allOf(s site) check {
	nodes := s.schemas()
	return func(t *trial) *fault {
		for _, n := range nodes {
			if found := t.applyInPlace(n); found != nil {
				return found
			}
		}
		return nil
	}
}

func anyOf(s site) check { return choice(s, len(s.children)) }

func oneOf(s site) check { return choice(s, 1) }

// choice tries every branch, even after one has fitted, because each that fits may evaluate children.
func choice(s site, most int) check {
	branches, none, several := s.schemas(), "fits no branch of "+s.name, "fits more than one branch of "+s.name
	return func(t *trial) *fault {
		var faults []*fault
		for _, branch := range branches {
			if found := t.applyInPlace(branch); found != nil {
				faults = append(faults, found)
			}
		}
		if len(faults) == len(branches) {
			return noBranchFits(t.value, none, faults)
		}
		return t.require(len(branches)-len(faults) <= most, several)
	}
}

func not(s site) check {
	n, problem := s.schema(), fmt.Sprintf("must not fit %.200s", s.source)
	return func(t *trial) *fault { return t.require(t.probe(n, t.value) != nil, problem) }
}

func conditional(s site) check {
	condition, consequence := s.schema(), map[bool]*node{}
	if at, found := s.sibling("then"); found {
		consequence[true] = at.schema()
	}
	if at, found := s.sibling("else"); found {
		consequence[false] = at.schema()
	}
	return func(t *trial) *fault {
		if n := consequence[t.applyInPlace(condition) == nil]; n != nil {
			return t.applyInPlace(n)
		}
		return nil
	}
}

// dependent is a keyword that has a demand for each of some properties, which holds if the object has that property.
func dependent(demand func(site) check) func(site) check {
	return func(s site) check {
		var checks []check
		for _, member := range s.elements(objectKind) {
			check := demand(member)
			checks = append(checks, func(t *trial) *fault {
				if t.value.members[member.name] == nil {
					return nil
				}
				return check(t)
			})
		}
		return all(checks)
	}
}

func requiredOrSubschema(s site) check {
	if s.kind == arrayKind {
		return required(s)
	}
	return subschema(s)
}
