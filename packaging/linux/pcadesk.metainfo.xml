<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>local.pcadesk.pcadesk</id>
  <name>PCA Desk</name>
  <summary>Principal components of images, and ellipses through points</summary>
  <developer_name>The PCA Desk developers</developer_name>
  <metadata_license>MIT</metadata_license>
  <project_license>MIT</project_license>
  <description>
    <p>
      Open a photo or a set of images, drag a slider, and see what the top k principal components
      keep. Browse the eigenimages, take the noise out of a stack, or save a compressed copy.
    </p>
    <p>Click inside an object on a photo, and get its ellipse with error bars.</p>
  </description>
  <launchable type="desktop-id">pcadesk.desktop</launchable>
  <provides>
    <binary>pcadesk</binary>
    <mediatype>application/x-pcadesk</mediatype>
    <mediatype>application/x-pcaz</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
