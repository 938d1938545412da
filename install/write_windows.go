package install

import "errors"

// Apply writes the changes, which is not yet supported on Windows.
func (p *Plan) Apply() error {
	if len(p.Changes) == 0 {
		return nil
	}
	return errors.New("editing settings is not yet supported on Windows")
}
