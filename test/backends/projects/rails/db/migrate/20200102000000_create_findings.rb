class CreateFindings < ActiveRecord::Migration[6.1]
  def change
    create_table :findings do |table|
      table.string :title
      table.boolean :urgent, default: true
      table.json :place, :parts
      table.binary :photo_bytes
    end
    create_join_table :findings, :tags
  end
end
