package report

import "github.com/reconsim/reconsim/internal/oracle/objects"

// addRemoteChanges shows what each step did to the fields of what remotes hold.
func (b *builder) addRemoteChanges() {
	held := map[string]map[string]any{}
	for i, s := range b.trace.Steps {
		for _, name := range s.Removed {
			if last, known := held[name]; known {
				b.Steps[i].Changes = append(b.Steps[i].Changes, change{Object: name, How: "removed", Text: b.texts.value(last)})
			}
			delete(held, name)
		}
		for _, content := range s.Written {
			fields := content.Decode()
			out := change{Object: content.Name, How: "created", Text: b.texts.value(fields)}
			if before, known := held[content.Name]; known {
				out.How = "changed"
				for _, d := range objects.DiffValues("", before, fields) {
					out.Diff = append(out.Diff, difference{Path: d.Path, Old: b.texts.value(d.Old), New: b.texts.value(d.New)})
				}
			}
			held[content.Name], b.Steps[i].Changes = fields, append(b.Steps[i].Changes, out)
		}
	}
}
