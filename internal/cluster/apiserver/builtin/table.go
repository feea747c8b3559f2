package builtin

import (
	"context"
	"slices"

	metatable "k8s.io/apimachinery/pkg/api/meta/table"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/reconsim/reconsim/internal/cluster/apiserver/resource"
)

// Table puts a kind's columns between Name and Age, unless they place Name themselves.
func (r *rules) Table(_ context.Context, objs []resource.Object) (*metav1.Table, error) {
	columns := r.hooks.columns
	complete := slices.Contains(columns, "Name")
	if !complete {
		columns = slices.Concat([]string{"Name"}, columns, []string{"Age"})
	}
	table := &metav1.Table{}
	for i, name := range columns {
		column := metav1.TableColumnDefinition{Name: name, Type: "string"}
		if name == "Name" {
			// A name that does not come first is for -o wide.
			column.Format, column.Priority = "name", int32(min(i, 1))
		}
		table.ColumnDefinitions = append(table.ColumnDefinitions, column)
	}
	for _, obj := range objs {
		var cells []any
		if r.hooks.cells != nil {
			cells = r.hooks.cells(obj)
		}
		if !complete {
			cells = slices.Concat([]any{obj.GetName()}, cells, []any{age(obj.GetCreationTimestamp())})
		}
		table.Rows = append(table.Rows, metav1.TableRow{Cells: cells})
	}
	return table, nil
}

func age(since metav1.Time) string { return metatable.ConvertToHumanReadableDateType(since) }

func orNone(text string) string {
	if text == "" {
		return "<none>"
	}
	return text
}
