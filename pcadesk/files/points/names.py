from pcadesk.files.points.layout import bare_name as bare_name
