<?xml version="1.0" encoding="UTF-8"?>
<!-- The icon view tells AT-SPI nothing about its files. -->
<channel name="thunar" version="1.0">
  <property name="default-view" type="string" value="ThunarDetailsView"/>
  <property name="last-side-pane" type="string" value="void"/>
  <property name="last-window-width" type="int" value="720"/>
  <property name="last-window-height" type="int" value="440"/>
  <property name="misc-volume-management" type="bool" value="false"/>
</channel>
