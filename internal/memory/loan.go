package memory

import "strings"

// A Loan is a fact of one of the owner's other projects.
type Loan struct {
	Fact
	Lender string // the name of its project
}

// Label goes before a loan's text wherever that is shown.
func (l Loan) Label() string { return "(from project " + OneLine(l.Lender) + "; not a rule here) " }

const loanPrefix = "p:"

// LoanID is how a plan names a fact of another project.
func LoanID(f Fact) string { return loanPrefix + f.ProjectID + "/" + FactPrefix + f.ID }

// SplitLoan returns the project and the prefixed id in a LoanID. It returns any other
// id as it is.
func SplitLoan(id string) (project, prefixed string, ok bool) {
	if rest, ok := strings.CutPrefix(id, loanPrefix); ok {
		return strings.Cut(rest, "/")
	}
	return "", id, false
}
